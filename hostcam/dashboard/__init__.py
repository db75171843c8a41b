"""The live screen. It pulls snapshots, and holds no logic about the board."""
