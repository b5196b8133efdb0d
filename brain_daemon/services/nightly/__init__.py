"""The night's work on the notes: the truth check, routing, the exam and the briefing."""
