"""What a run is, and the folder that holds it. Imports no torch."""
