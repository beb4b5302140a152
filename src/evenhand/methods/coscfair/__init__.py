"""COSCFair: clustering, oversampling by subgroup, and an ensemble (Hattatoğlu 2021)."""
