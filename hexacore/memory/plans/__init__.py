"""Plans, as Markdown files in `.hexagen/plans/`. People may edit one between any two steps."""
