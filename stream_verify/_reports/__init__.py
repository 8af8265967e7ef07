"""Results in words: terminal text, Markdown, JUnit and workflow commands. Reports never decide."""
