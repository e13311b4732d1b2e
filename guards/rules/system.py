"""The machine itself: other users' rights, packages, services, disks, permissions and processes."""

from guards import paths
from guards.paths import Scope
from guards.quick import Iterator
from guards.rules import access, blocks
from guards.rules.blocks import Block
from guards.rules.table import ALWAYS, PatternTable, about
from guards.shell import programs
from guards.shell.model import PROCESSES, Call, by_program, words
from guards.shell.options import split
from guards.shell.walk import FORK_BOMB

PRIVILEGE = PatternTable(
    blocks.PRIVILEGE,
    {
        "sudo sudoedit sudo-rs su doas pkexec runuser run0 gosu su-exec ksu dzdo gksudo kdesu": ALWAYS,
        "chroot nsenter setpriv newgrp sg setcap": ALWAYS,
        "visudo": "!-c|--check",
        "machinectl": "shell|login",
        "docker podman nerdctl": "... run|exec|create --privileged|--pid=host",
    },
)

PACKAGES = PatternTable(
    blocks.SYSTEM,
    {
        "apt apt-get aptitude nala dnf yum microdnf tdnf zypper apk pkg port snap flatpak choco winget scoop opkg": """
            install|in|reinstall|remove|rm|purge|erase|uninstall|autoremove|add|del|delete !-s|--simulate,
            update|up|upgrade|dist-upgrade|full-upgrade|dup|downgrade|refresh|build-dep|builddep !-s,
            groupinstall|clean|localinstall|addrepo, group|module install|remove
        """,
        "brew": "install|reinstall|uninstall|remove|rm|upgrade|update|link|unlink|cleanup !-n, tap *, "
        "bundle !check|list, services start|stop|restart|run",
        "pacman yay paru": "-S|--sync|-R|--remove|-U|--upgrade !-Ss|-Si|-Sl|-Sp|-Sg|--print|-Q",
        "dpkg": "-i|--install|-r|--remove|-P|--purge|--configure|--unpack|--add-architecture",
        "rpm": "-i|--install|-U|--upgrade|-e|--erase|--import !-q|--query",
        "nix-env": "-i|--install|-e|--uninstall|-u|--upgrade",
        "nix": "profile install|add|remove|upgrade",
        "emerge xbps-install xbps-remove add-apt-repository apt-key dpkg-reconfigure nixos-rebuild gdebi": ALWAYS,
        "npm pnpm bun": "install|i|add|uninstall|remove|rm|un|update|up|upgrade -g|--global|--location=global",
        "yarn": "global add|remove|upgrade",
        "pip": "install|uninstall --user|--break-system-packages",
        "uv": "pip install|uninstall --system|--break-system-packages",
        "playwright": "install-deps, install --with-deps",
        "update-alternatives": "--install|--set|--remove|--config|--auto",
    },
)

SERVICES = PatternTable(
    blocks.SYSTEM,
    {
        "systemctl": """
            start|stop|restart|reload|try-restart|reload-or-restart|enable|disable|reenable|mask|unmask|kill|edit|link,
            daemon-reload|daemon-reexec|isolate|reboot|poweroff|halt|suspend|hibernate|set-*|rescue
        """,
        "service rc-service invoke-rc.d": "* start|stop|restart|reload|force-reload",
        "launchctl": "load|unload|start|stop|bootstrap|bootout|enable|disable|kickstart|remove|submit",
        "supervisorctl sv": "start|stop|restart|shutdown|down",
        "pm2": "startup|unstartup",
        "crontab": "!-l",
        "at batch": "!-l|-c",
        "shutdown reboot poweroff halt telinit kexec systemd-run update-rc.d rc-update chkconfig atrm": ALWAYS,
        "init": "0|1|6",
        "useradd userdel usermod adduser deluser groupadd groupdel groupmod addgroup gpasswd chpasswd": ALWAYS,
        "passwd": "!-S|--status",
        "chage chsh": "!-l|--list",
        "modprobe": "!-n|-c|--show-depends",
        "insmod rmmod setenforce update-grub grub-install update-ca-certificates": ALWAYS,
        "sysctl": "-w|--write|-p|--load|--system",
        "iptables ip6tables": "!-L|-S|-C|--list|--list-rules|--check",
        "ufw nft firewall-cmd": "!status|show|list|--list-*|--get-*|--query-*|--state|-c|--check",
        "ip": "* add|del|delete|set|flush|replace|change",
        "ifconfig": "* up|down",
        "hostnamectl timedatectl localectl loginctl": "set-*|hostname|enable-linger|terminate-*|kill-*",
        "date": "-s|--set !-Is",
        "journalctl": "--vacuum*|--rotate",
        "defaults": "write|delete",
        "docker podman": "system prune|reset",
    },
)

DISKS = PatternTable(
    blocks.DISK,
    {
        "mount": "*, -a",
        "swapon": "!-s|--show|--summary",
        "umount swapoff blkdiscard lvremove lvcreate lvreduce lvresize lvextend vgremove pvremove": ALWAYS,
        "pvcreate vgcreate": ALWAYS,
        "losetup": "!-l|-a|--list",
        "cryptsetup": "luks*|erase|open|close !luksDump|luksUUID",
        "zfs zpool": "destroy|create|rollback|labelclear !-n",
        "btrfs": "subvolume|device delete",
        "diskutil": "erase*|partition*|zero*|secureErase|reformat",
        "nvme": "format|sanitize",
    },
)

PROCESS_KILLERS = PatternTable(
    blocks.KILL,
    {
        "killall5 skill taskkill fkill": ALWAYS,
        "killall": "!-l|--list|-0",
        "pkill": "!-P|--parent|-F|--pidfile|-0",
        "tmux": "kill-server",
        "pm2": "kill, delete|stop all",
    },
)

TABLES = (PRIVILEGE, PACKAGES, SERVICES, DISKS, PROCESS_KILLERS)

# These are fine on an image file.
_DISK_TOOLS = words("mkfs mke2fs mkswap fdisk sfdisk cfdisk gdisk sgdisk parted wipefs fsck e2fsck tune2fs resize2fs")
_RAW_DISK_TOOLS = words("hdparm badblocks mdadm")
_DISK_REPORTS = by_program(
    {
        "fsck e2fsck": "-n -N",
        "wipefs": "-n --no-act",
        "sgdisk": "-p --print",
        "sfdisk": "-d --dump",
        "hdparm": "-I -i",
        "mdadm": "-D -E --detail --examine",
    }
)
_PERMISSION_TOOLS = words("chmod chown chgrp chattr setfacl")
PROGRAMS = _DISK_TOOLS | _RAW_DISK_TOOLS | _PERMISSION_TOOLS | {"kill", "mkfs.ext4", "mkfs.xfs", "mkfs.vfat"}


def blocks_for(call: Call, scope: Scope) -> Iterator[Block]:
    name = call.name
    if name in _PERMISSION_TOOLS:
        yield from _permissions(call, scope)
    elif name.partition(".")[0] in _DISK_TOOLS | _RAW_DISK_TOOLS:
        is_listing = split(call.args).has(f"-l --list {_DISK_REPORTS.get(name, '')}") or "print" in call.args
        if not is_listing and any(arg.startswith("/dev/") for arg in call.args):
            yield about(blocks.DISK, call)
    elif _kills_broadly(call):
        yield about(blocks.KILL, call)
    elif call.argv[0].startswith("/etc/init.d/") or (name == "sysctl" and "=" in "".join(call.args)):
        yield from [about(blocks.SYSTEM, call)] if "status" not in call.args else []
    elif name in programs.CONTAINER_TOOLS:
        yield from _mounts(call, scope)


def _kills_broadly(call: Call) -> bool:
    by_name = any(PROCESSES in arg for arg in call.args)
    if call.name == "kill":
        targets = list(call.args[1:] if "".join(call.args).startswith("-") else call.args)
        return call.args[:1] != ("-0",) and (by_name or "-1" in targets or targets[-1:] in (["1"], ["0"]))
    if call.name == "fuser":
        return split(call.args).has("-k") and any(arg.startswith("/") for arg in call.args)
    is_removal = not {"kill", "stop", "rm"}.isdisjoint(call.args[:2])
    return call.name == FORK_BOMB or (call.name in programs.CONTAINER_TOOLS and by_name and is_removal)


def _permissions(call: Call, scope: Scope) -> Iterator[Block]:
    options = split(call.args, "-m" if call.name == "setfacl" else "")
    is_mode_an_option = call.name == "setfacl" or options.has("-x -w -r -i --reference")
    mode, *targets = ["", *options.operands] if is_mode_an_option else options.operands or [""]
    if call.name == "chmod" and _sets_user_id(mode):
        yield about(blocks.PRIVILEGE, call)
    for path in map(call.path, targets):
        is_everything = options.has("-R --recursive") and path.removesuffix("/*") == scope.workspace
        if is_everything and call.name == "chmod" and _is_extreme(mode):
            yield about(blocks.PERMISSIONS, call)
        for block in (access.writing if options.has("-R --recursive") else access.editing)(path, scope):
            yield about(blocks.PERMISSIONS, call) if block.rule == blocks.OUTSIDE.rule else block


def _sets_user_id(mode: str) -> bool:
    return (mode.isdigit() and len(mode) == 4 and mode[0] in "4567") or ("+s" in mode and not mode.startswith("g"))


def _is_extreme(mode: str) -> bool:
    opens_to_all = mode.partition("+")[0].partition("=")[0] in ("a", "o", "go", "ugo") and "w" in mode
    return mode.endswith(("777", "666", "000")) or opens_to_all


def _mounts(call: Call, scope: Scope) -> Iterator[Block]:
    """A container is root on whatever it mounts."""
    for volume in split(call.args, "-v --volume").values("-v --volume"):
        source = volume.partition(":")[0] if ":" in volume else ""  # a lone path is the container's own
        if source == "/" or source.endswith("docker.sock"):
            yield about(blocks.PRIVILEGE, call)
        elif source.startswith("/") and not volume.endswith(":ro") and not paths.is_temporary(source, scope):
            yield from access.editing(call.path(source), scope)
