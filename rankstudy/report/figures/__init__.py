"""The figures of a study, for any grid."""
