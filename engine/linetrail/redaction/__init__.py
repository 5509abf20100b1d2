"""Hides text in videos and pictures.

`lives` gathers where each line was, `choice` says which parts of them to hide, `covers` places
those on each frame, `trails` follows them past the ends of their tracks, and `painting` hides them.
"""
