"""The days of somebody who lives alone. Hours and minutes below are their habits, with the spread of each."""

from datetime import date

from hallwatch.simulation.incidents import Incident, act_out
from hallwatch.simulation.person import ASLEEP, Person
from hallwatch.units import MINUTE


class HomeLife:
    def __init__(self, resident: Person) -> None:
        self._me = resident
        self._bedroom, self._bathroom = resident.building.room_for("bedroom"), resident.building.room_for("bathroom")
        self._kitchen, self._living = resident.building.room_for("kitchen"), resident.building.room_for("living")
        resident.at = self._bedroom.spots[0]

    def live(self, day: date, incident: str) -> Incident | None:
        """One day, from the night before until bedtime, with an incident of that kind if one is named."""
        me = self._me
        planted = self._night(day, incident)
        me.spend("Wash", self._bathroom, 8, 18)
        me.spend("Dress", self._bedroom, 4, 9)
        self._meal("Breakfast", 6, 14)
        self._potter(me.hour(day, 10, 40))
        if incident in ("overstay", "collapse"):
            planted = act_out(incident, me)
        elif incident == "stranger":
            me.leave(me.now + 50 * MINUTE, "Leave_Home")
            planted = act_out(incident, me)
            self._come_home(me.now + 45 * MINUTE)
        elif me.random.random() < 0.6:
            self._outing(40, 140)
        self._potter(me.hour(day, 12.6, 40))
        self._meal("Lunch", 10, 25)
        self._potter(me.hour(day, 15, 50))
        if me.random.random() < 0.35:
            self._outing(25, 110)
        self._potter(me.hour(day, 18.2, 40))
        self._meal("Dinner", 20, 40)
        self._potter(me.hour(day, 22.4, 45))
        me.spend("Wash", self._bathroom, 5, 12)
        return planted

    def _night(self, day: date, incident: str) -> Incident | None:
        me, planted = self._me, None
        if incident == "wandering":
            me.stay_until("Sleep", self._bedroom, me.hour(day, 2.2, 20), ASLEEP)
            planted = act_out(incident, me)
        for hour, chance in ((1.5, 0.35), (4.3, 0.55)):
            if me.random.random() < chance and not planted:
                me.stay_until("Sleep", self._bedroom, me.hour(day, hour, 80), ASLEEP)
                me.spend("Bed_To_Toilet", self._bathroom, 2, 6)
        me.stay_until("Sleep", self._bedroom, me.hour(day, 7.7 if day.weekday() >= 5 else 7.2, 40), ASLEEP)
        return planted

    def _meal(self, name: str, least: float, most: float) -> None:
        me = self._me
        me.spend(f"Cook_{name}", self._kitchen, least, most)
        me.spend("Eat", self._living, 12, 28, stir=60)
        me.spend("Wash_Dishes", self._kitchen, 3, 9)

    def _potter(self, until: float) -> None:
        """Sit, with a break now and then."""
        me = self._me
        while me.now < until:
            me.stay_until("Relax", self._living, min(until, me.now + me.random.uniform(20, 75) * MINUTE))
            if me.now + 10 * MINUTE > until:
                continue
            urge = me.random.random()
            if urge < 0.45:
                me.spend("Toilet", self._bathroom, 2, 7)
            elif urge < 0.8:
                me.spend("Drink", self._kitchen, 2, 6)
            else:
                me.spend("Housework", me.random.choice(me.building.places), 1, 8)

    def _outing(self, least: float, most: float) -> None:
        me = self._me
        if me.building.door:
            me.leave(me.now, "Leave_Home")
            self._come_home(me.now + me.random.uniform(least, most) * MINUTE)

    def _come_home(self, time: float) -> None:
        self._me.now = time
        self._me.spend("Enter_Home", self._kitchen, 1, 5)
