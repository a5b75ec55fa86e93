#include "storage/auth/aws_profile.h"

#include "storage/environment.h"

#include <ctype.h>

static bool load(const char *variable, const char *usual, lv_buf *contents, lv_error *err)
{
    lv_str given = lv_setting_or(lv_env(variable), lv_str_of(usual));
    lv_buf path = {0};
    if (lv_str_take_prefix(&given, LV_STR("~/")))
        lv_buf_printf(&path, "%s/", lv_env("HOME").data);
    lv_buf_add(&path, given);
    bool ok = lv_settings_file_read(lv_buf_str(&path), contents, err) || err->code == LV_NOT_FOUND;
    lv_buf_release(&path);
    return ok;
}

bool lv_aws_profiles_load(lv_aws_profiles *profiles, lv_error *err)
{
    *profiles = (lv_aws_profiles){0};
    return load("AWS_SHARED_CREDENTIALS_FILE", "~/.aws/credentials", &profiles->credentials, err) &&
           load("AWS_CONFIG_FILE", "~/.aws/config", &profiles->config, err);
}

void lv_aws_profiles_release(lv_aws_profiles *profiles)
{
    lv_buf_release(&profiles->credentials);
    lv_buf_release(&profiles->config);
}

lv_str lv_aws_profile_name(void)
{
    return lv_setting_or(lv_env("AWS_PROFILE", "AWS_DEFAULT_PROFILE"), LV_STR("default"));
}

/* In the config file, every section but the default one reads [profile NAME]. */
static bool names_profile(lv_str heading, lv_str profile, bool in_config)
{
    lv_str name = lv_str_trim(lv_str_take_until(&heading, ']'));
    if (in_config && !lv_str_take_prefix(&name, LV_STR("profile ")) && !lv_str_is(name, "default"))
        return false;
    name = lv_str_trim(name);
    if (lv_str_take_prefix(&name, LV_STR("\"")))
        lv_str_take_suffix(&name, LV_STR("\""));
    return lv_str_equal(name, profile);
}

static size_t indentation(lv_str line)
{
    size_t size = 0;
    while (size < line.size && isblank((uint8_t)line.data[size]))
        size++;
    return size;
}

/* With a NULL key, finds just the section. Lines indented below a setting are parts of that setting. */
static bool find(lv_str file, bool in_config, lv_str profile, const char *key, lv_str *value)
{
    bool inside = false, found = false;
    size_t level = LV_NOWHERE;
    while (file.size) {
        lv_str raw = lv_str_take_until(&file, '\n'), line = lv_str_trim(raw);
        if (!line.size || line.data[0] == '#' || line.data[0] == ';' || indentation(raw) > level)
            continue;
        level = indentation(raw);
        if (lv_str_take_prefix(&line, LV_STR("["))) {
            inside = names_profile(line, profile, in_config);
            found = found || (inside && !key);
            level = LV_NOWHERE;
        } else if (inside && key &&
                   lv_str_equal_nocase(lv_str_trim(lv_str_take_until(&line, '=')), lv_str_of(key))) {
            *value = lv_str_trim(line);
            found = true;
        }
    }
    return found;
}

static bool find_in_either(const lv_aws_profiles *profiles, lv_str profile, const char *key, lv_str *value)
{
    *value = LV_STR("");
    return find(lv_buf_str(&profiles->credentials), false, profile, key, value) ||
           find(lv_buf_str(&profiles->config), true, profile, key, value);
}

bool lv_aws_profile_exists(const lv_aws_profiles *profiles, lv_str profile)
{
    lv_str ignored;
    return find_in_either(profiles, profile, NULL, &ignored);
}

lv_str lv_aws_profile_get(const lv_aws_profiles *profiles, lv_str profile, const char *key)
{
    lv_str value;
    find_in_either(profiles, profile, key, &value);
    return value;
}
