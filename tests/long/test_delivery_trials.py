import resource

from tests.support.delivery_trials import kill_the_daemon, restart_the_broker_under_a_fleet


def test_100_kills_lose_no_event_and_leave_no_sensor_on(tmp_path, capsys):
    outcome = kill_the_daemon(tmp_path, kills=100)
    capsys.readouterr()  # the logs of 101 daemons
    with capsys.disabled():
        print(outcome)


def test_200_devices_share_a_broker_across_its_restart(tmp_path):
    _, hard_limit = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (hard_limit, hard_limit))
    print(restart_the_broker_under_a_fleet(tmp_path, count=200))
