"""HashLife: a quadtree in which equal squares are one node, and each node remembers its future.

`engine` offers `HashLifeEngine`, and loads Numba.
"""
