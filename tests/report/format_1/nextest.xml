<?xml version="1.0" encoding="UTF-8"?>
<testsuites name="nextest-run" tests="11" skipped="0" failures="4" errors="0" uuid="ab3ae1ba-f71c-4b84-b13a-f6a23d90cc9e" timestamp="2026-12-29T16:57:44.327+00:00" time="2.015">
    <testsuite name="pump::spec" tests="11" skipped="0" errors="0" failures="4">
        <testcase name="journal_tests::test_a_start_is_answered_c8e1e313b5a5" classname="pump::spec" timestamp="2026-12-29T16:57:44.327+00:00" time="0.038"/>
        <testcase name="set_tests::test_limit_above_7_9176448447eb" classname="pump::spec" timestamp="2026-12-29T16:57:44.365+00:00" time="0.006">
            <failure message="thread &apos;set_tests::test_limit_above_7_9176448447eb&apos; (28035) panicked at tests/spec/set_tests.rs:45:5" type="test failure with exit code 101">thread &apos;set_tests::test_limit_above_7_9176448447eb&apos; (28035) panicked at tests/spec/set_tests.rs:45:5:
step 1: set: alarm (#P-3)
note: run with `RUST_BACKTRACE=1` environment variable to display a backtrace</failure>
            <system-out>
running 1 test
step 1: set
test set_tests::test_limit_above_7_9176448447eb ... FAILED

failures:

failures:
    set_tests::test_limit_above_7_9176448447eb

test result: FAILED. 0 passed; 1 failed; 0 ignored; 0 measured; 10 filtered out; finished in 0.00s

</system-out>
            <system-err>
thread &apos;set_tests::test_limit_above_7_9176448447eb&apos; (28035) panicked at tests/spec/set_tests.rs:45:5:
step 1: set: alarm (#P-3)
note: run with `RUST_BACKTRACE=1` environment variable to display a backtrace
</system-err>
        </testcase>
        <testcase name="set_tests::test_limit_at_7_8f214489f5e8" classname="pump::spec" timestamp="2026-12-29T16:57:44.375+00:00" time="0.009"/>
        <testcase name="set_tests::test_limit_below_7_2b42684124da" classname="pump::spec" timestamp="2026-12-29T16:57:44.385+00:00" time="0.006"/>
        <testcase name="settings_tests::test_row_1_996ab322cbe8" classname="pump::spec" timestamp="2026-12-29T16:57:44.391+00:00" time="0.005"/>
        <testcase name="settings_tests::test_row_2_a4d7fb10b0cf" classname="pump::spec" timestamp="2026-12-29T16:57:44.396+00:00" time="0.005"/>
        <testcase name="settings_tests::test_row_3_d80777b077c4" classname="pump::spec" timestamp="2026-12-29T16:57:44.401+00:00" time="0.004"/>
        <testcase name="settings_tests::test_row_4_f6aac0bcdeff" classname="pump::spec" timestamp="2026-12-29T16:57:44.405+00:00" time="0.007">
            <failure message="thread &apos;settings_tests::test_row_4_f6aac0bcdeff&apos; (28064) panicked at tests/spec/settings_tests.rs:51:5" type="test failure with exit code 101">thread &apos;settings_tests::test_row_4_f6aac0bcdeff&apos; (28064) panicked at tests/spec/settings_tests.rs:51:5:
step 1: set: alarm (#P-3)
note: run with `RUST_BACKTRACE=1` environment variable to display a backtrace</failure>
            <system-out>
running 1 test
step 1: set
test settings_tests::test_row_4_f6aac0bcdeff ... FAILED

failures:

failures:
    settings_tests::test_row_4_f6aac0bcdeff

test result: FAILED. 0 passed; 1 failed; 0 ignored; 0 measured; 10 filtered out; finished in 0.00s

</system-out>
            <system-err>
thread &apos;settings_tests::test_row_4_f6aac0bcdeff&apos; (28064) panicked at tests/spec/settings_tests.rs:51:5:
step 1: set: alarm (#P-3)
note: run with `RUST_BACKTRACE=1` environment variable to display a backtrace
</system-err>
        </testcase>
        <testcase name="settings_tests::test_row_5_79cc2c8cbd74" classname="pump::spec" timestamp="2026-12-29T16:57:44.413+00:00" time="0.005">
            <failure message="thread &apos;settings_tests::test_row_5_79cc2c8cbd74&apos; (28070) panicked at tests/spec/settings_tests.rs:67:5" type="test failure with exit code 101">thread &apos;settings_tests::test_row_5_79cc2c8cbd74&apos; (28070) panicked at tests/spec/settings_tests.rs:67:5:
step 1: set: alarm (#P-3)
note: run with `RUST_BACKTRACE=1` environment variable to display a backtrace</failure>
            <system-out>
running 1 test
step 1: set
test settings_tests::test_row_5_79cc2c8cbd74 ... FAILED

failures:

failures:
    settings_tests::test_row_5_79cc2c8cbd74

test result: FAILED. 0 passed; 1 failed; 0 ignored; 0 measured; 10 filtered out; finished in 0.00s

</system-out>
            <system-err>
thread &apos;settings_tests::test_row_5_79cc2c8cbd74&apos; (28070) panicked at tests/spec/settings_tests.rs:67:5:
step 1: set: alarm (#P-3)
note: run with `RUST_BACKTRACE=1` environment variable to display a backtrace
</system-err>
        </testcase>
        <testcase name="settings_tests::test_row_6_ba2905703298" classname="pump::spec" timestamp="2026-12-29T16:57:44.418+00:00" time="0.005">
            <failure message="thread &apos;settings_tests::test_row_6_ba2905703298&apos; (28074) panicked at tests/spec/settings_tests.rs:67:5" type="test failure with exit code 101">thread &apos;settings_tests::test_row_6_ba2905703298&apos; (28074) panicked at tests/spec/settings_tests.rs:67:5:
step 1: set: alarm (#P-3)
note: run with `RUST_BACKTRACE=1` environment variable to display a backtrace</failure>
            <system-out>
running 1 test
step 1: set
test settings_tests::test_row_6_ba2905703298 ... FAILED

failures:

failures:
    settings_tests::test_row_6_ba2905703298

test result: FAILED. 0 passed; 1 failed; 0 ignored; 0 measured; 10 filtered out; finished in 0.00s

</system-out>
            <system-err>
thread &apos;settings_tests::test_row_6_ba2905703298&apos; (28074) panicked at tests/spec/settings_tests.rs:67:5:
step 1: set: alarm (#P-3)
note: run with `RUST_BACKTRACE=1` environment variable to display a backtrace
</system-err>
        </testcase>
        <testcase name="pump_tests::test_wait_then_close_b3ae88630fec" classname="pump::spec" timestamp="2026-12-29T16:57:44.327+00:00" time="2.014"/>
    </testsuite>
</testsuites>
