"""Tracks in, text as people read it out.

`Sighter` follows tracks as rows, groups rows into blocks, and reports each block as a sighting.
`cues_of` and `pages_of` then need only the sightings. Clients call those two, so they load neither
OpenCV nor a model.
"""
