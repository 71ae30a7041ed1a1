#include "mock_fixture.h"

int mock_fixture_set_up(void **state) {
    static mock_fixture fixture;
    fixture = (mock_fixture){mock_driver_reset(), fake_build_reset()};
    *state = &fixture;
    return 0;
}

int mock_fixture_tear_down(void **state) {
    const mock_driver *driver = ((const mock_fixture *)*state)->driver;
    assert_int_equal(driver->misuses, 0);
    assert_int_equal(driver->context_depth, 0);
    assert_int_equal(driver->resources, 0);
    return 0;
}
