// The state of an interactive storybook, with the fields that ScummVM's Composer engine saves.
//
//   composer play FOLDER     saves part-way, plays on, and prints what happened after the save
//   composer resume FOLDER   loads that save on another clock, and prints the same

#include <array>
#include <cstdio>
#include <cstdlib>
#include <list>
#include <map>
#include <vector>

#include <hubsave.hpp>

namespace {

struct PageChange {
    uint16_t page_id = 0;
    bool remove = false;

    void sync(hubsave::Archive &ar) {
        ar.sync("page_id", page_id);
        ar.sync("remove", remove);
    }
};

struct OldScript {
    uint16_t id = 0;
    uint32_t delay = 0;

    void sync(hubsave::Archive &ar) {
        ar.sync("id", id);
        ar.sync("delay", delay);
    }
};

struct QueuedScript {
    uint32_t base_time = 0, duration = 0, count = 0;
    uint16_t script_id = 0;

    void sync(hubsave::Archive &ar) {
        ar.sync("base_time", base_time);
        ar.sync("duration", duration);
        ar.sync("count", count);
        ar.sync("script_id", script_id);
    }
};

struct Mouse {
    bool enabled = true, visible = true;
    uint16_t sprite_id = 0;

    void sync(hubsave::Archive &ar) {
        ar.sync("enabled", enabled);
        ar.sync("visible", visible);
        ar.sync("sprite_id", sprite_id);
    }
};

// All that is saved. It names resources by id, and owns none.
struct State {
    uint32_t random_seed = 1997;
    uint32_t current_time = 0, last_time = 0;
    bool needs_update = false;
    std::string book_group;
    std::list<uint16_t> sprite_ids;
    std::vector<uint16_t> library_ids;
    std::vector<PageChange> pending_page_changes;
    std::vector<uint16_t> stack;
    std::array<uint16_t, 1000> variables{};
    std::list<OldScript> old_scripts;
    std::vector<QueuedScript> queued_scripts;
    Mouse mouse;

    void sync(hubsave::Archive &ar) {
        ar.sync("random_seed", random_seed);
        ar.sync("current_time", current_time);
        ar.sync("last_time", last_time);
        ar.sync("needs_update", needs_update);
        ar.sync("book_group", book_group);
        ar.sync("sprite_ids", sprite_ids);
        ar.sync("library_ids", library_ids);
        ar.sync("pending_page_changes", pending_page_changes);
        ar.sync("stack", stack);
        ar.sync("variables", variables);
        ar.sync("old_scripts", old_scripts);
        ar.sync("queued_scripts", queued_scripts);
        ar.sync("mouse", mouse);
    }
};

void check(const hubsave::Status &status) {
    if (!status.ok()) std::fprintf(stderr, "%s\n", status.message().c_str());
    if (!status.took_effect()) std::exit(1);
}

void expect(bool holds, const char *what) {
    std::printf("%s: %s\n", holds ? "ok" : "WRONG", what);
    if (!holds) std::exit(1);
}

class Engine {
public:
    // `clock` is the machine's milliseconds, which differ from run to run.
    Engine(const hubsave::Store &store, uint32_t clock)
        : store_(store), clock_(clock), epoch_(clock) {
        check(store.new_game(game_));
    }

    void open_book(const char *group) {
        state_.book_group = group;
        state_.pending_page_changes = {{1000, false}};
        state_.old_scripts = {{7, 130}, {8, 610}};
        state_.queued_scripts = {{0, 90, 1000, 21}, {0, 410, 9, 22}};
    }

    hubsave::Status save(const char *slot) {
        return game_.save_blocking(slot, hubsave::titled(state_.book_group.c_str()),
                                   [&](hubsave::Capture &c) { c.put("state", state_); });
    }

    hubsave::Status load(const char *slot) {
        hubsave::Game loaded;
        State state;
        if (auto status = store_.load(slot, loaded); !status.ok()) return status;
        if (auto status = loaded.global("state", state); !status.ok()) return status;

        // Only now is anything of the running book touched.
        game_ = std::move(loaded);
        state_ = std::move(state);
        epoch_ = clock_ - state_.current_time;
        rebuild_resources();
        return HUBSAVE_OK;
    }

    // Runs some frames, and returns what the player saw.
    std::string run(int frames) {
        seen_.clear();
        while (frames-- > 0) frame();
        return seen_;
    }

    int resources_opened() const { return resources_opened_; }

private:
    uint16_t random(uint32_t sides) {
        state_.random_seed = state_.random_seed * 1103515245u + 12345u;
        return static_cast<uint16_t>((state_.random_seed >> 16) % sides);
    }

    std::string open_resource(const char *kind, uint16_t id) {
        resources_opened_++;
        return state_.book_group + "/" + kind + std::to_string(id);
    }

    void rebuild_resources() {
        libraries_.clear();
        sprites_.clear();
        for (uint16_t id : state_.library_ids) libraries_[id] = open_resource("page", id);
        for (uint16_t id : state_.sprite_ids) sprites_[id] = open_resource("sprite", id);
    }

    void frame() {
        clock_ += 33;
        state_.last_time = std::exchange(state_.current_time, clock_ - epoch_);
        if (std::exchange(state_.needs_update, false)) draw();
        for (PageChange change : std::exchange(state_.pending_page_changes, {})) {
            if (change.remove) state_.library_ids.clear();
            state_.library_ids.push_back(change.page_id);
            rebuild_resources();
        }
        uint32_t elapsed = state_.current_time - state_.last_time;
        for (OldScript &script : state_.old_scripts) {
            script.delay = script.delay > elapsed ? script.delay - elapsed : run_script(script.id);
        }
        for (QueuedScript &script : state_.queued_scripts) {
            if (script.count == 0 || state_.current_time < script.base_time + script.duration)
                continue;
            script.base_time += script.duration;
            script.count--;
            run_script(script.script_id);
        }
    }

    // Returns how long an old script sleeps.
    uint32_t run_script(uint16_t id) {
        state_.stack.push_back(random(1000));
        state_.variables[id] = static_cast<uint16_t>(state_.variables[id] + state_.stack.front());
        if (state_.stack.size() > 3) state_.stack.erase(state_.stack.begin());
        state_.sprite_ids.push_back(random(50));
        if (state_.sprite_ids.size() > 3) state_.sprite_ids.pop_front();
        if (id != 21) state_.pending_page_changes.push_back({random(40), id != 7});
        state_.mouse = {id != 22, id != 8, state_.sprite_ids.back()};
        state_.needs_update = true;
        rebuild_resources();
        return 100u + random(400);
    }

    void draw() {
        seen_ += "state: " + std::to_string(state_.current_time) + " ms";
        for (const auto *resources : {&libraries_, &sprites_}) {
            for (const auto &resource : *resources) seen_ += " " + resource.second;
        }
        const Mouse &mouse = state_.mouse;
        seen_ += mouse.enabled ? " mouse" : " busy";
        seen_ += mouse.visible ? std::to_string(mouse.sprite_id) : "-hidden";
        seen_ += " score " + std::to_string(state_.variables[21]) + "\n";
    }

    const hubsave::Store &store_;
    hubsave::Game game_;
    State state_;
    uint32_t clock_, epoch_;
    std::map<uint16_t, std::string> libraries_, sprites_;
    int resources_opened_ = 0;
    std::string seen_;
};

constexpr int FRAMES_BEFORE = 25, FRAMES_AFTER = 30;

std::string resume(const hubsave::Store &store) {
    Engine engine(store, 4000000000u);
    engine.open_book("another-book");
    engine.run(9);
    check(engine.load("bookmark"));
    return engine.run(FRAMES_AFTER);
}

// A save whose first field reads well, and whose second does not.
void save_broken(const hubsave::Store &store) {
    auto state = [](hubsave::Archive &ar) {
        int seed = 1, time = -1;
        ar.sync("random_seed", seed);
        ar.sync("current_time", time);
    };
    hubsave::Game game;
    check(store.new_game(game));
    check(game.save_blocking("broken", {}, [&](hubsave::Capture &c) { c.put("state", state); }));
}

std::string play(const hubsave::Store &store) {
    Engine engine(store, 5000), undisturbed(store, 5000);
    for (Engine *each : {&engine, &undisturbed}) {
        each->open_book("gregory");
        each->run(FRAMES_BEFORE);
    }
    check(engine.save("bookmark"));

    save_broken(store);
    hubsave::Status refused = engine.load("broken");
    std::printf("refused: %s\n", refused.message().c_str());
    expect(!refused.ok() && engine.resources_opened() == undisturbed.resources_opened(),
           "a failed load rebuilds no resource");

    std::string seen = undisturbed.run(FRAMES_AFTER);
    expect(engine.run(FRAMES_AFTER) == seen, "nor does it change the running book");
    expect(resume(store) == seen, "a loaded book goes on with the same numbers and timers");
    return seen;
}

} // namespace

int main(int argc, char **argv) {
    std::string mode = argc == 3 ? argv[1] : "";
    if (mode != "play" && mode != "resume") {
        std::fprintf(stderr, "usage: composer play|resume FOLDER\n");
        return 2;
    }
    hubsave::Store store;
    check(store.open(hubsave_config_at(argv[2])));
    std::fputs((mode == "play" ? play(store) : resume(store)).c_str(), stdout);
    check(store.close());
}
