/* Runs a test on a fresh mock driver and a fake build, and fails it if the driver was misused or
 * anything is still held. For the tests named test_mock_*.c, which link the mock. */
#ifndef OSW_TESTS_DEVICE_MOCK_FIXTURE_H
#define OSW_TESTS_DEVICE_MOCK_FIXTURE_H

#include "fake_build.h"
#include "mock/driver.h"
#include "support/check.h"

typedef struct mock_fixture {
    mock_driver *driver;
    osw_gpu_code *build;
} mock_fixture;

int mock_fixture_set_up(void **state);
int mock_fixture_tear_down(void **state);

#define mock_test(test)                                                                            \
    cmocka_unit_test_setup_teardown(test, mock_fixture_set_up, mock_fixture_tear_down)

#endif
