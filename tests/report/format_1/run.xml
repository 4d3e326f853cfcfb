<?xml version="1.0" encoding="UTF-8"?>
<testsuites name="tspec run" tests="11" failures="0" errors="0" skipped="0">
  <testsuite name="Pump" tests="1" failures="0" errors="0" skipped="0">
    <testcase classname="Pump" name="wait_then_close">
      <properties><property name="tspec_id" value="Pump-c882d8860fe3"/><property name="tspec_fingerprint" value="b3ae88630fec"/><property name="requirement" value="P-1"/><property name="requirement" value="P-5"/></properties>
      <system-out>passed  Pump-c882d8860fe3 (wait_then_close)
</system-out>
    </testcase>
  </testsuite>
  <testsuite name="Settings" tests="6" failures="0" errors="0" skipped="0">
    <testcase classname="Settings" name="row 1">
      <properties><property name="tspec_id" value="Settings-a6b9828ea168"/><property name="tspec_fingerprint" value="996ab322cbe8"/><property name="requirement" value="P-2"/></properties>
      <system-out>passed  Settings-a6b9828ea168 (row 1)
</system-out>
    </testcase>
    <testcase classname="Settings" name="row 2">
      <properties><property name="tspec_id" value="Settings-1cd3472c52c7"/><property name="tspec_fingerprint" value="a4d7fb10b0cf"/><property name="requirement" value="P-2"/></properties>
      <system-out>passed  Settings-1cd3472c52c7 (row 2)
</system-out>
    </testcase>
    <testcase classname="Settings" name="row 3">
      <properties><property name="tspec_id" value="Settings-7c876f684f5a"/><property name="tspec_fingerprint" value="d80777b077c4"/><property name="requirement" value="P-2"/></properties>
      <system-out>passed  Settings-7c876f684f5a (row 3)
</system-out>
    </testcase>
    <testcase classname="Settings" name="row 4">
      <properties><property name="tspec_id" value="Settings-6f449d386815"/><property name="tspec_fingerprint" value="f6aac0bcdeff"/><property name="requirement" value="P-2"/><property name="requirement" value="P-3"/></properties>
      <system-out>passed  Settings-6f449d386815 (row 4)
</system-out>
    </testcase>
    <testcase classname="Settings" name="row 5">
      <properties><property name="tspec_id" value="Settings-6ef6ba9aa563"/><property name="tspec_fingerprint" value="79cc2c8cbd74"/><property name="requirement" value="P-2"/><property name="requirement" value="P-3"/></properties>
      <system-out>passed  Settings-6ef6ba9aa563 (row 5)
</system-out>
    </testcase>
    <testcase classname="Settings" name="row 6">
      <properties><property name="tspec_id" value="Settings-0d0db5e38e40"/><property name="tspec_fingerprint" value="ba2905703298"/><property name="requirement" value="P-2"/><property name="requirement" value="P-3"/></properties>
      <system-out>passed  Settings-0d0db5e38e40 (row 6)
</system-out>
    </testcase>
  </testsuite>
  <testsuite name="set" tests="3" failures="0" errors="0" skipped="0">
    <testcase classname="set" name="limit_at_7">
      <properties><property name="tspec_id" value="set-f8ca95c7139f"/><property name="tspec_fingerprint" value="8f214489f5e8"/><property name="requirement" value="P-2"/><property name="requirement" value="P-3"/></properties>
      <system-out>passed  set-f8ca95c7139f (limit_at_7)
</system-out>
    </testcase>
    <testcase classname="set" name="limit_below_7">
      <properties><property name="tspec_id" value="set-c03500ece2e1"/><property name="tspec_fingerprint" value="2b42684124da"/><property name="requirement" value="P-2"/><property name="requirement" value="P-3"/></properties>
      <system-out>passed  set-c03500ece2e1 (limit_below_7)
</system-out>
    </testcase>
    <testcase classname="set" name="limit_above_7">
      <properties><property name="tspec_id" value="set-6f449d386815"/><property name="tspec_fingerprint" value="9176448447eb"/><property name="requirement" value="P-2"/><property name="requirement" value="P-3"/></properties>
      <system-out>passed  set-6f449d386815 (limit_above_7)
</system-out>
    </testcase>
  </testsuite>
  <testsuite name="Journal" tests="1" failures="0" errors="0" skipped="0">
    <testcase classname="Journal" name="a start is answered">
      <properties><property name="tspec_id" value="Journal-adfe6ec688a9"/><property name="tspec_fingerprint" value="c8e1e313b5a5"/><property name="requirement" value="P-2"/><property name="requirement" value="P-4"/></properties>
      <system-out>passed  Journal-adfe6ec688a9 (a start is answered)
</system-out>
    </testcase>
  </testsuite>
</testsuites>
