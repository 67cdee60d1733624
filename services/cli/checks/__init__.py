"""What `hallwatch doctor` looks at. No check changes anything, and none needs the mesh to be in order."""
