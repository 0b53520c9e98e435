"""Makes a lesson, with its recording, from a chat that a teacher has had."""
