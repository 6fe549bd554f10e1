"""Tables as the input and output of query engines."""
