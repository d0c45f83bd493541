"""What the tasks with a given body share: sensors, motors, their scaling, and episodes."""
