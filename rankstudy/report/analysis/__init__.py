"""The output of `fit` and `diagnose`: terminal text, files and a page."""

from rankstudy.report.analysis.diagnosis import print_diagnosis, write_diagnosis
from rankstudy.report.analysis.fit import print_fit, write_fit
from rankstudy.report.analysis.output import check_folder

__all__ = ["check_folder", "print_diagnosis", "print_fit", "write_diagnosis", "write_fit"]
