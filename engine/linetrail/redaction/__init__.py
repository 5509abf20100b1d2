"""Hides text in videos and pictures.

`lives` gathers where each line was, `choice` says which parts of them to hide, `covers` places
those on each frame, `trails` follows their `strokes` where a track ends or strays, and `painting`
hides them.
"""
