"""What an operator's work is made of. This is data only: nothing here refers to a device."""
