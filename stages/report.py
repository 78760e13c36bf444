"""Write the plots, the tables, the quoted examples or the page.

report.py plots
report.py tables
report.py samples
report.py page
"""

from numbench.pipeline.stage import main

if __name__ == "__main__":
    main("report")
