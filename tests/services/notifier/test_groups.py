from services.sites.changes import change_group
from services.store.groups import Group
from tests.services.notifier.rig import moment


def test_a_groups_contact_on_duty_is_told_beside_the_homes_own_by_a_running_notifier(rig, web):
    def hours(first, last):
        return {"from": f"{moment(-first * 3600):%H:%M}", "until": f"{moment(-last * 3600):%H:%M}"}

    rig.add(timezone="UTC", notify=[{"webhook": web.url("/daughter")}])
    rig.settle()
    shifts = {"/on": hours(-2, 2), "/off": hours(2, 6)}
    contacts = [{"webhook": web.url(path), "on_duty": shift} for path, shift in shifts.items()]
    change_group(rig.store, "elm", Group(sites=["home"], contacts=contacts), by="owner")
    rig.open()
    rig.settle()
    assert [len(web.got(path)) for path in ("/daughter", "/on", "/off")] == [1, 1, 0]
    rig.until(lambda: web.got("/off"), "the one who is off duty, since nobody has answered", seconds=20)
