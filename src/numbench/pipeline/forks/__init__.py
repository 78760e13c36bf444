"""Internal: start a stage as a fork of a server that has already imported its libraries.

Importing torch and transformers takes longer than many a stage. So on Linux, stages/run.sh starts
`client`, which has `server` fork the stage and stands in for it towards DVC. `libraries` says
what is imported beforehand, and `folders` how clients find their server.

These modules import only the standard library, so that the client starts at once.
"""
