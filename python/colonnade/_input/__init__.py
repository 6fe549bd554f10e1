"""From the user's data to the core's arrays: `tables` tells the forms apart, and each has a module."""
