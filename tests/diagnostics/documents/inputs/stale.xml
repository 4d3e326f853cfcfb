<testsuite>
  <testcase name="test_f[F-3bc270ffa7bc]"/>
  <testcase name="test_f[F-0123456789ab]"/>
</testsuite>
