<?xml version="1.0" encoding="UTF-8"?>
<testsuites name="tspec validate" tests="4" failures="0" errors="0" skipped="0">
  <testsuite name="rules" tests="3" failures="0" errors="0" skipped="0">
    <testcase classname="rules" name="answered">
      <properties><property name="tspec_fingerprint" value="184260edcfd3"/></properties>
      <system-out>answered: passed (1 passed), covers #P-4
</system-out>
    </testcase>
    <testcase classname="rules" name="once">
      <properties><property name="tspec_fingerprint" value="d729e021751a"/></properties>
      <system-out>once: passed (1 passed)
</system-out>
    </testcase>
    <testcase classname="rules" name="asked">
      <properties><property name="tspec_fingerprint" value="055fab9df86b"/></properties>
      <system-out>asked: passed (1 passed)
</system-out>
    </testcase>
  </testsuite>
  <testsuite name="Journal" tests="1" failures="0" errors="0" skipped="0">
    <testcase classname="Journal" name="a start is answered">
      <system-out>answered: passed (1 passed), covers #P-4
</system-out>
    </testcase>
  </testsuite>
</testsuites>
