/* The report's HTML writer. tests/cli/test_report.py tries the whole page. */
#include "io/report/html.h"
#include "scratch.h"

#include <locale.h>

static osw_status put_sample(osw_staged *page, const void *text, osw_error *error) {
    (void)error;
    osw_put_html(page, "<a title='$s'>$m$d $0 $3 $2 $1 $1 $0%", text, "<b>", -7, 2.5, -0.0421,
                 -0.001, 99.96, NAN, 1e15);
    return OSW_OK;
}

static void text_stays_text_and_numbers_keep_their_point(void **state) {
    (void)state;
    const char *const locales[] = {"C", "de_DE.UTF-8"};
    for (int i = 0; i < LENGTH_OF(locales) && setlocale(LC_ALL, locales[i]) != NULL; i++) {
        expect_ok(osw_write_file("page.html", put_sample, "'\"<&>$s é", &call_error));
        setlocale(LC_ALL, "C");
        assert_string_equal(read_bytes("page.html", NULL),
                            "<a title='&#39;&#34;&#60;&#38;&#62;$s é'><b>-7 3 -0.042 0.00 100.0 – "
                            "1000000000000000%");
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {SCRATCH_TEST(text_stays_text_and_numbers_keep_their_point)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
