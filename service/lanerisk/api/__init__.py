"""The functions and classes that `import lanerisk` gives. They print nothing and start no process."""
