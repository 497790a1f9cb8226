from tests.support.hive import folder, put_file, rename, table
from tests.support.ledger import require_whole, survive_kills


def test_no_acknowledged_write_is_lost_to_a_kill_of_the_hub_or_of_postgres(new_hub, tmp_path):
    require_whole(
        survive_kills(new_hub(private=True).start(), tmp_path, seed=1, hub_kills=1, postgres_kills=1)
    )


def test_a_change_that_is_tried_again_first_undoes_the_move_of_the_failed_one(hub, hms, db):
    def interrupt(file, target):
        # Dated ahead, so that the upkeep leaves it alone.
        note = "INSERT INTO file_moves VALUES (gen_random_uuid(), $1, $2, now() + interval '1 hour')"
        hub.sql(note, f"file:{file.parent}", f"file:{target}")
        file.parent.rename(target)

    hms.create_table(table(db, "t"))
    file = put_file(hms.get_table(db, "t").sd.location)
    moved = file.parent.with_name("u") / file.name
    interrupt(file, moved.parent)
    rename(hms, db, "t", "u")
    interrupt(moved, file.parent)
    hms.drop_table(db, "u", True)
    ((kept,),) = hub.sql("SELECT folder FROM trash WHERE origin = $1", f"file:{moved.parent}")
    assert (folder(kept) / file.name).exists()
    assert not hub.sql("SELECT FROM file_moves WHERE source LIKE $1", f"%/{db}.db/%")
