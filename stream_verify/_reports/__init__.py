"""Shows results. A report never decides anything."""
