"""scikit-learn's naive Bayes classes, with its parameters, formulas and attributes, on our statistics and kernels."""
