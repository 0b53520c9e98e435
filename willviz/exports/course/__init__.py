"""Lessons as one web page that keeps a student's answers, or as a SCORM package of that page."""
