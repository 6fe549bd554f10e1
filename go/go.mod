module colonnade

go 1.19
