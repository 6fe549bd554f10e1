module readcolumn

go 1.19

require colonnade v0.0.0

replace colonnade => ../../../go
