<?xml version="1.0" encoding="UTF-8"?>
<testsuites name="tspec run" tests="1" failures="0" errors="0" skipped="0">
  <testsuite name="Queue" tests="1" failures="0" errors="0" skipped="0">
    <testcase classname="Queue" name="put_then_take">
      <properties><property name="tspec_id" value="Queue-97115e274dc6"/><property name="tspec_fingerprint" value="f56e43f374a5"/><property name="requirement" value="Q-1"/></properties>
      <system-out>passed  Queue-97115e274dc6 (put_then_take)
</system-out>
    </testcase>
  </testsuite>
</testsuites>
