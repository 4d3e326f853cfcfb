<?xml version="1.0" encoding="utf-8"?><testsuites name="pytest tests"><testsuite name="pytest" errors="0" failures="4" skipped="0" tests="11" time="0.256" timestamp="2026-12-29T17:00:01.270852+00:00"><testcase classname="py.test_journal" name="test_a_start_is_answered" time="0.095"><properties><property name="tspec_id" value="Journal-adfe6ec688a9" /><property name="tspec_fingerprint" value="c8e1e313b5a5" /><property name="requirement" value="P-4" /><property name="requirement" value="P-2" /></properties></testcase><testcase classname="py.test_pump" name="test_wait_then_close" time="0.001"><properties><property name="tspec_id" value="Pump-c882d8860fe3" /><property name="tspec_fingerprint" value="b3ae88630fec" /><property name="requirement" value="P-5" /><property name="requirement" value="P-1" /></properties></testcase><testcase classname="py.test_set" name="test_limit_at_7" time="0.004"><properties><property name="tspec_id" value="set-f8ca95c7139f" /><property name="tspec_fingerprint" value="8f214489f5e8" /><property name="requirement" value="P-3" /><property name="requirement" value="P-2" /></properties></testcase><testcase classname="py.test_set" name="test_limit_below_7" time="0.000"><properties><property name="tspec_id" value="set-c03500ece2e1" /><property name="tspec_fingerprint" value="2b42684124da" /><property name="requirement" value="P-3" /><property name="requirement" value="P-2" /></properties></testcase><testcase classname="py.test_set" name="test_limit_above_7" time="0.001"><properties><property name="tspec_id" value="set-6f449d386815" /><property name="tspec_fingerprint" value="9176448447eb" /><property name="requirement" value="P-3" /><property name="requirement" value="P-2" /></properties><failure message="AssertionError: step 1: set: #P-3&#10;assert False&#10; +  where False = SetOutputs(flow=0.0, alarm=False).alarm">system = &lt;support.Checked object at 0x7fb0143d70d0&gt;

    @pytest.mark.tspec_id("set-6f449d386815@9176448447eb")
    @pytest.mark.requirement(id="P-2")
    @pytest.mark.requirement(id="P-3")
    def test_limit_above_7(system: System) -&gt; None:
        """Tries `limit` just above `7`; `limit &gt; 7` true."""
        with step("step 1: set"):
            set = system.set(mode=Mode.Off, limit=8)
            assert set.flow == 0.0, "#P-2"
&gt;           assert set.alarm, "#P-3"
E           AssertionError: step 1: set: #P-3
E           assert False
E            +  where False = SetOutputs(flow=0.0, alarm=False).alarm

py/test_set.py:42: AssertionError</failure></testcase><testcase classname="py.test_settings" name="test_settings_p_2[Settings-a6b9828ea168@996ab322cbe8]" time="0.001"><properties><property name="tspec_id" value="Settings-a6b9828ea168" /><property name="tspec_fingerprint" value="996ab322cbe8" /><property name="requirement" value="P-2" /></properties></testcase><testcase classname="py.test_settings" name="test_settings_p_2_2[Settings-1cd3472c52c7@a4d7fb10b0cf]" time="0.001"><properties><property name="tspec_id" value="Settings-1cd3472c52c7" /><property name="tspec_fingerprint" value="a4d7fb10b0cf" /><property name="requirement" value="P-2" /></properties></testcase><testcase classname="py.test_settings" name="test_settings_p_2_2[Settings-7c876f684f5a@d80777b077c4]" time="0.001"><properties><property name="tspec_id" value="Settings-7c876f684f5a" /><property name="tspec_fingerprint" value="d80777b077c4" /><property name="requirement" value="P-2" /></properties></testcase><testcase classname="py.test_settings" name="test_settings_p_2_p_3[Settings-6f449d386815@f6aac0bcdeff]" time="0.001"><properties><property name="tspec_id" value="Settings-6f449d386815" /><property name="tspec_fingerprint" value="f6aac0bcdeff" /><property name="requirement" value="P-3" /><property name="requirement" value="P-2" /></properties><failure message="AssertionError: step 1: set, row {'mode': &lt;Mode.Off: 0&gt;, 'limit': 8}: #P-3&#10;assert False&#10; +  where False = SetOutputs(flow=0.0, alarm=False).alarm">system = &lt;support.Checked object at 0x7fb0143d50d0&gt;, mode = &lt;Mode.Off: 0&gt;
limit = 8

    @pytest.mark.parametrize(
        ("mode", "limit"),
        [
            pytest.param(Mode.Off, 8, id="Settings-6f449d386815@f6aac0bcdeff"),
        ],
    )  # fmt: skip
    @pytest.mark.requirement(id="P-2")
    @pytest.mark.requirement(id="P-3")
    def test_settings_p_2_p_3(
        system: System,
        mode: Mode,
        limit: int,
    ) -&gt; None:
        with step("step 1: set"):
            set = system.set(mode=mode, limit=limit)
            assert set.flow == 0.0, "#P-2"
&gt;           assert set.alarm, "#P-3"
E           AssertionError: step 1: set, row {'mode': &lt;Mode.Off: 0&gt;, 'limit': 8}: #P-3
E           assert False
E            +  where False = SetOutputs(flow=0.0, alarm=False).alarm

py/test_settings.py:65: AssertionError</failure></testcase><testcase classname="py.test_settings" name="test_settings_p_2_p_3_2[Settings-6ef6ba9aa563@79cc2c8cbd74]" time="0.001"><properties><property name="tspec_id" value="Settings-6ef6ba9aa563" /><property name="tspec_fingerprint" value="79cc2c8cbd74" /><property name="requirement" value="P-3" /><property name="requirement" value="P-2" /></properties><failure message="AssertionError: step 1: set, row {'mode': &lt;Mode.Slow: 2&gt;, 'limit': 8}: #P-3&#10;assert False&#10; +  where False = SetOutputs(flow=2.5, alarm=False).alarm">system = &lt;support.Checked object at 0x7fb0145c6a90&gt;, mode = &lt;Mode.Slow: 2&gt;
limit = 8

    @pytest.mark.parametrize(
        ("mode", "limit"),
        [
            pytest.param(Mode.Slow, 8, id="Settings-6ef6ba9aa563@79cc2c8cbd74"),
            pytest.param(Mode.Fast, 8, id="Settings-0d0db5e38e40@ba2905703298"),
        ],
    )  # fmt: skip
    @pytest.mark.requirement(id="P-2")
    @pytest.mark.requirement(id="P-3")
    def test_settings_p_2_p_3_2(
        system: System,
        mode: Mode,
        limit: int,
    ) -&gt; None:
        with step("step 1: set"):
            set = system.set(mode=mode, limit=limit)
            assert set.flow &gt;= 0.0 and set.flow &lt;= 9.0, "#P-2"
            assert set.flow &lt;= 4.5, "#P-2"
&gt;           assert set.alarm, "#P-3"
E           AssertionError: step 1: set, row {'mode': &lt;Mode.Slow: 2&gt;, 'limit': 8}: #P-3
E           assert False
E            +  where False = SetOutputs(flow=2.5, alarm=False).alarm

py/test_settings.py:86: AssertionError</failure></testcase><testcase classname="py.test_settings" name="test_settings_p_2_p_3_2[Settings-0d0db5e38e40@ba2905703298]" time="0.001"><properties><property name="tspec_id" value="Settings-0d0db5e38e40" /><property name="tspec_fingerprint" value="ba2905703298" /><property name="requirement" value="P-3" /><property name="requirement" value="P-2" /></properties><failure message="AssertionError: step 1: set, row {'mode': &lt;Mode.Fast: 5&gt;, 'limit': 8}: #P-3&#10;assert False&#10; +  where False = SetOutputs(flow=2.5, alarm=False).alarm">system = &lt;support.Checked object at 0x7fb0145d4f90&gt;, mode = &lt;Mode.Fast: 5&gt;
limit = 8

    @pytest.mark.parametrize(
        ("mode", "limit"),
        [
            pytest.param(Mode.Slow, 8, id="Settings-6ef6ba9aa563@79cc2c8cbd74"),
            pytest.param(Mode.Fast, 8, id="Settings-0d0db5e38e40@ba2905703298"),
        ],
    )  # fmt: skip
    @pytest.mark.requirement(id="P-2")
    @pytest.mark.requirement(id="P-3")
    def test_settings_p_2_p_3_2(
        system: System,
        mode: Mode,
        limit: int,
    ) -&gt; None:
        with step("step 1: set"):
            set = system.set(mode=mode, limit=limit)
            assert set.flow &gt;= 0.0 and set.flow &lt;= 9.0, "#P-2"
            assert set.flow &lt;= 4.5, "#P-2"
&gt;           assert set.alarm, "#P-3"
E           AssertionError: step 1: set, row {'mode': &lt;Mode.Fast: 5&gt;, 'limit': 8}: #P-3
E           assert False
E            +  where False = SetOutputs(flow=2.5, alarm=False).alarm

py/test_settings.py:86: AssertionError</failure></testcase></testsuite></testsuites>