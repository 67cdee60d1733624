"""How long a silence or a stay may last before it deserves an alert."""
