<?xml version="1.0" encoding="UTF-8"?>
<testsuites name="field-test: widget" tests="2" failures="0" errors="1" skipped="0">
  <testsuite name="standard · stub:compliant" timestamp="2026-12-25T20:39:07" tests="2" failures="0" errors="1" skipped="0">
    <testcase classname="node-app_standard_stub-compliant_14ba231b" name="round 1" time="0.581" />
    <testcase classname="node-app_standard_stub-compliant_14ba231b" name="round 2" time="0.169">
      <error type="interrupted" message="void: the gate was stopped during this attempt">void: the gate was stopped during this attempt</error>
    </testcase>
  </testsuite>
</testsuites>
