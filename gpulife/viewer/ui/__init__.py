"""Draws the explorer with OpenGL and Dear ImGui, and feeds it GLFW's input."""
