"""From the core's arrays to what the user asked for, with one module per library."""
