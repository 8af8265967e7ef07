<?xml version='1.0' encoding='utf-8'?>
<testsuites name="Nightly" tests="3" failures="1" errors="0" skipped="0" time="1.241201">
  <testsuite name="Nightly" tests="3" failures="1" errors="0" skipped="0" time="1.241201">
    <testcase classname="evalarc.support-routing" name="reference" time="0.224888">
      <system-out>{"fully_resolved": true, "observed": {"requested_attempts": 1, "completed_attempts": 1, "assessed_attempts": 1, "invalid_attempts": 0, "resolved_attempts": 1, "mean_score": 1.0, "assessed_resolution_rate": 1.0, "variable_cases": 0, "variable_checks": 0}, "gate": {"min_mean_score": 1.0, "min_resolution_rate": 1.0, "required_dimensions": []}, "evidence": "jobs/reference/index.html"}</system-out>
    </testcase>
    <testcase classname="evalarc.support-routing" name="lenient" time="0.487403">
      <system-out>{"fully_resolved": false, "observed": {"requested_attempts": 2, "completed_attempts": 2, "assessed_attempts": 2, "invalid_attempts": 0, "resolved_attempts": 1, "mean_score": 0.9875, "assessed_resolution_rate": 0.5, "variable_cases": 1, "variable_checks": 1}, "gate": {"min_mean_score": 0.9, "min_resolution_rate": 0.0, "required_dimensions": []}, "evidence": "jobs/lenient/index.html"}</system-out>
    </testcase>
    <testcase classname="evalarc.support-routing" name="strict" time="0.528910">
      <failure message="mean_score: observed 0.84375, requires &gt;= 0.99&#10;resolution_rate: observed 0.0, requires &gt;= 1.0&#10;required_dimension:routing: not every applicable check passed&#10;required_dimension:notes: not every applicable check passed" type="AcceptanceGate">mean_score: observed 0.84375, requires &gt;= 0.99
resolution_rate: observed 0.0, requires &gt;= 1.0
required_dimension:routing: not every applicable check passed
required_dimension:notes: not every applicable check passed</failure>
      <system-out>{"fully_resolved": false, "observed": {"requested_attempts": 2, "completed_attempts": 2, "assessed_attempts": 2, "invalid_attempts": 0, "resolved_attempts": 0, "mean_score": 0.84375, "assessed_resolution_rate": 0.0, "variable_cases": 0, "variable_checks": 4}, "gate": {"min_mean_score": 0.99, "min_resolution_rate": 1.0, "required_dimensions": ["routing", "notes"]}, "evidence": "jobs/strict/index.html"}</system-out>
    </testcase>
  </testsuite>
</testsuites>
