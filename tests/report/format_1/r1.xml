<?xml version="1.0" encoding="UTF-8"?>
<testsuites name="tspec validate" tests="1" failures="0" errors="0" skipped="0">
  <testsuite name="rules" tests="1" failures="0" errors="0" skipped="0">
    <testcase classname="rules" name="safe">
      <properties><property name="tspec_fingerprint" value="ea27cce6aecc"/></properties>
      <system-out>safe: passed (1 passed), covers #R-1
</system-out>
    </testcase>
  </testsuite>
</testsuites>
