"""Our tasks in other harnesses, with our items and our grader. Each needs its optional extra."""
