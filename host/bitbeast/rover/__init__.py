"""The Sussex robot, which the tasks `wander`, `enclose` and `seek` share. See docs/rovers.md."""
