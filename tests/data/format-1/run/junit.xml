<?xml version="1.0" encoding="UTF-8"?>
<testsuites name="field-test: @acme/beacon" tests="2" failures="1" errors="1" skipped="0">
  <testsuite name="released · standard · stub:compliant" timestamp="2026-12-25T05:53:05" tests="0" failures="0" errors="0" skipped="0">
    <system-out>A baseline, left out of the verdict.
round 1, attempt 1: pass</system-out>
  </testsuite>
  <testsuite name="next · standard · stub:compliant" timestamp="2026-12-25T05:53:05" tests="1" failures="1" errors="0" skipped="0">
    <testcase classname="next_node-app_standard_stub-compliant_2cc2f71c" name="round 1" time="1.314">
      <failure type="checks" message="failed: provisioned, provisioned once, hook wired, snippet added, token matches, link shown to the user">failed: provisioned, provisioned once, hook wired, snippet added, token matches, link shown to the user
provisioned: expected the API to get POST /sites; found no request
provisioned once: expected the API to get POST /sites exactly 1 time; found no request
hook wired: expected scripts.prebuild in package.json to contain "beacon verify"; found no such key
snippet added: expected index.html to contain '&lt;meta name="beacon-site" content="317ce369-3a19-4445-b776-62f2aa1ec36f"' 1 time; found 0 times
token matches: expected token in .beaconrc.json to equal "317ce369-3a19-4445-b776-62f2aa1ec36f"; found no such file
link shown to the user: expected the reply to contain 'http://127.0.0.1:40189/dashboard/317ce369-3a19-4445-b776-62f2aa1ec36f'; found "error: Unknown option '--site-id'\nhint: setup takes the site's name as --site &lt;name&gt;\nI stopped, because this failed: npx beacon setup --site-id corner-shop"</failure>
    </testcase>
  </testsuite>
  <testsuite name="released · standard · stub:refusing" timestamp="2026-12-25T05:53:05" tests="0" failures="0" errors="0" skipped="0">
    <system-out>A baseline, left out of the verdict.
round 1, attempt 1: void (not-installed)
round 1, attempt 2: void (not-installed)</system-out>
  </testsuite>
  <testsuite name="next · standard · stub:refusing" timestamp="2026-12-25T05:53:05" tests="1" failures="0" errors="1" skipped="0">
    <testcase classname="next_node-app_standard_stub-refusing_5209ba15" name="round 1" time="0.210">
      <error type="not-installed" message="void: absent: no trace of @acme/beacon in the project">void: absent: no trace of @acme/beacon in the project</error>
      <system-out>round 1, attempt 1: void (not-installed); retried</system-out>
    </testcase>
  </testsuite>
</testsuites>
