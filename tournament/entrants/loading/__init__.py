"""Import an entrant's code, as often as its episodes need."""
