"""Tracks in, text as people read it out: blocks of rows, and from them sightings, cues and pages.

Clients write subtitles and transcripts too, so nothing here needs OpenCV.
"""
