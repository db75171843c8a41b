"""Events as text, JSON, tables and pictures, for the dashboard, the reports and the exports."""
