"""Fits the judgement of what is a subtitle, on layouts that are drawn as tracks, without pixels."""
